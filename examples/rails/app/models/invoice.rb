# Numbered for each tenant, by a trigger.
class Invoice < ActiveRecord::Base
  after_create :reload
end
