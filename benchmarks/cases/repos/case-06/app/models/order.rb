class Order < ApplicationRecord
  belongs_to :customer
  belongs_to :merchant
  validates :total_cents, numericality: { greater_than: 0 }
  scope :recent_for, ->(customer) { where(customer: customer).order(id: :desc).limit(20) }
end
