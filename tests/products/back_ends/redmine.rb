# Redmine with its default data and its REST API turned on. Project 1 takes issues from the API key "practice".
require "rack/handler/puma"

ENV["VERBOSE"] = "false"
ActiveRecord::Tasks::DatabaseTasks.migrate
ActiveRecord::Base.descendants.each(&:reset_column_information)
Redmine::DefaultData::Loader.load("en")
Setting.rest_api_enabled = "1"
Setting.notified_events = []
Project.create!(name: "Orders", identifier: "orders")

admin = User.find_by!(login: "admin")
admin.update_column(:must_change_passwd, false)
Token.create!(user: admin, action: "api").update_column(:value, "practice")

# SQLite takes one writer at a time, and its Ruby driver holds up all threads while it waits.
Rack::Handler::Puma.run(Rails.application, Host: "127.0.0.1", Port: ENV.fetch("PORT"), Threads: "1:1", Silent: true)
