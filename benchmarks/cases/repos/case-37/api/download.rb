get '/d/:random_id' do
  document = Document.find_by!(random_id: params[:random_id])
  headers 'X-Robots-Tag' => 'noindex'
  send_file document.path
end
