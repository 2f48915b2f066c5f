class Invoice < ApplicationRecord
  def self.issue(account, total)
    number = maximum(:number).to_i + 1
    pdf = Pdf.render(account, total, number) # about 100 ms
    create!(account:, total:, number:, pdf:)
    Mailer.invoice(account, pdf).deliver_later
  end
end
