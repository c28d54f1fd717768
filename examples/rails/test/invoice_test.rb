require_relative "../config/environment"
require "rails/test_help"

# Each test is rolled back, which gives its gapless numbers back to the next.
class InvoiceTest < ActiveSupport::TestCase
  # Each process has a database of its own. Threads would share one, and wait for each other's counters.
  parallelize(workers: 2, with: :processes)

  setup { @invoice = Invoice.create!(tenant_id: "acme", issued_on: Date.new(2027, 3, 1)) }

  test "the first invoice is number one" do
    assert_equal "INV-2027-000001", @invoice.number
  end

  test "a second save keeps the number" do
    @invoice.update!(issued_on: Date.new(2027, 3, 2))
    assert_equal "INV-2027-000001", @invoice.reload.number
  end

  test "the query cache repeats no number" do
    numbers = ActiveRecord::Base.cache { Array.new(2) { Quote.next_number(7, @invoice.issued_on) } }
    assert_equal %w[Q7-2027-0001 Q7-2027-0002], numbers
  end
end
