require_relative "config/environment"

acme = "6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11"
globex = "b2d94c70-31fe-4e6a-8c15-7e9f0d3a6b22"
issued_on = Date.new(2027, 3, 1)

invoice = Invoice.create!(tenant_id: acme, issued_on:)
puts "invoice #{invoice.number}"

Invoice.upsert({ id: invoice.id, tenant_id: acme, issued_on: issued_on + 1 })
puts "upsert #{invoice.reload.number}"

Invoice.insert_all!([acme, acme, globex].map { |tenant_id| { tenant_id:, issued_on: } })
puts ["invoices", *Invoice.where.not(id: invoice.id).order(:id).pluck(:number)].join(" ")

puts "quote #{Quote.next_number(7, issued_on)}"
exit unless Invoice.connection.adapter_name == "PostgreSQL"

puts "order #{Order.create!(item: 'tea').number}"
orders = Order.insert_all!([{ item: "milk" }, { item: "sugar" }], returning: %w[number])
puts ["orders", *orders.rows].join(" ")

puts "receipt #{Receipt.create!(shop_id: 7).number}"
