# Numbered by a call.
module Quote
  def self.next_number(shop_id, day)
    sql = ActiveRecord::Base.sanitize_sql(["SELECT next_number('quote', ?, ?)", shop_id.to_s, day])
    ActiveRecord::Base.uncached { ActiveRecord::Base.connection.select_value(sql) }
  end
end
