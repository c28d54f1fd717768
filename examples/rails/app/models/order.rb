# Numbered by the column's default.
class Order < ActiveRecord::Base
  self.table_name = "orders"
  after_create :reload
end
