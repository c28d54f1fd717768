# schema.rb holds no trigger and no series, so serialno sets up each database that Rails builds.
module SerialnoTasks
  def migrate(...) = with_serialno(ActiveRecord::Base.connection_db_config) { super }

  def load_schema(config, ...) = with_serialno(config) { super }

  private

  def with_serialno(config)
    serialno(config, "migrate")
    yield
    files = config.adapter == "postgresql" ? %w[serialno postgres] : %w[serialno]
    files.each { |name| serialno(config, "apply", Rails.root.join("../#{name}.toml").to_s) }
  end

  def serialno(config, *arguments)
    settings = config.configuration_hash.transform_keys(username: :user, database: :dbname)
    settings = settings.select { |name, value| value && name.match?(/^(host|port|socket|user|password|dbname|ssl.+)$/) }
    query = settings.map { |name, value| "#{name}=#{ERB::Util.url_encode(value)}" }.join("&")
    system({ "DATABASE_URL" => "#{config.adapter}://?#{query}" }, "serialno", *arguments, exception: true)
  end
end

# What Rails does not see, it neither writes into schema.rb nor empties between test runs.
module HideSerialno
  def tables = super.grep_v(/\A(sequence|serialno_.*)\z/)

  def schema_names = super.grep_v(/\Aserialno(_|\z)/)
end

ActiveRecord::Tasks::DatabaseTasks.singleton_class.prepend(SerialnoTasks)
ActiveSupport.on_load(:active_record) { ActiveRecord::ConnectionAdapters::AbstractAdapter.prepend(HideSerialno) }
# From Rails 7.1, schema.rb also lists schemas.
ActiveSupport.on_load(:active_record_postgresqladapter) { prepend HideSerialno }
