# Numbered at commit.
class Receipt < ActiveRecord::Base
  after_create_commit :reload
end
