<%= Rails.env %>:
  url: <%= ENV.fetch("DATABASE_URL") %>
