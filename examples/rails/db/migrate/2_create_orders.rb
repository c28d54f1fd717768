# Orders and receipts need PostgreSQL.
class CreateOrders < ActiveRecord::Migration[6.1]
  def change
    return unless connection.adapter_name == "PostgreSQL"

    create_table :orders do |t|
      t.text :item, null: false
      t.text :number, null: false, default: -> { "next_number('order')" }, index: { unique: true }
    end
    create_table :receipt do |t|
      t.integer :shop_id, null: false
      t.text :number
      t.index %i[shop_id number], unique: true
    end
  end
end
