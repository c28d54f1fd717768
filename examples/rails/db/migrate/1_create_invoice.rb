# `serialno apply` attaches the series.
class CreateInvoice < ActiveRecord::Migration[6.1]
  def change
    create_table :invoice do |t|
      t.string :tenant_id, limit: 36, null: false
      t.date :issued_on, null: false
      t.string :number, limit: 32, null: false
      t.index %i[tenant_id number], unique: true
    end
  end
end
