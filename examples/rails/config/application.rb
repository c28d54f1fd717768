require "rails"
require "active_record/railtie"
require "rails/test_unit/railtie"

module Shop
  # Only Active Record, on the database of DATABASE_URL.
  class Application < Rails::Application
    config.load_defaults 6.1
    config.root = File.expand_path("..", __dir__)
    config.eager_load = false
    config.logger = Logger.new(nil)
    config.active_record.pluralize_table_names = false
  end
end
