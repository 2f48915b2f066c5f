# The page on which a merchant sees what was paid out. About 30,000 views a day.
class Statement
  def self.for(merchant, month)
    ApplicationRecord.connected_to(role: :reading) do
      Order.where(merchant_id: merchant.id, settled_at: month.all_month).order(:settled_at).to_a
    end
  end
end
