#include "support/postgresql.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

namespace order_proxy::test {
namespace {

namespace fs = std::filesystem;

// PostgreSQL refuses to run as root. SIGQUIT, unlike SIGKILL, lets it remove its shared memory.
Words as_owner(const Words& words) {
  Words command{"setpriv", "--pdeathsig=QUIT"};
  if (geteuid() == 0)
    command.insert(command.end(), {"--reuid=postgres", "--regid=postgres", "--clear-groups"});
  command.insert(command.end(), words.begin(), words.end());
  return command;
}

void must(const Command& command) {
  const Output output = run(command, std::chrono::minutes{2});
  if (output.status != 0) throw std::runtime_error(output.out + output.err);
}

void initialise(const TempFolder& folder) {
  must(
      {.words = as_owner({Postgresql::program("initdb"), "--pgdata=data", "--username=postgres",
                          "--encoding=UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en",
                          "--auth-local=trust", "--auth-host=scram-sha-256", "--wal-segsize=1", "--no-sync"}),
       .folder = folder.path()});
  must({.words = as_owner({Postgresql::program("postgres"), "--single", "-F", "-D", "data", "postgres"}),
        .input = fmt::format("CREATE ROLE orders LOGIN PASSWORD '{}'\nCREATE DATABASE orders OWNER orders\n",
                             kDatabasePassword),
        .folder = folder.path()});
}

// initdb takes ten times as long as unpacking what it made, so the first test leaves that for the others.
void create_files(const TempFolder& folder) {
  const std::string archive = built(fmt::format("postgresql-{}.tar", geteuid()));
  if (fs::exists(archive) &&
      fs::last_write_time(archive) > fs::last_write_time(Postgresql::program("initdb"))) {
    return must({{"tar", "-xf", archive, "-C", folder.path()}});
  }
  initialise(folder);
  const std::string draft = fmt::format("{}.{}", archive, getpid());
  must({{"tar", "-cf", draft, "-C", folder.path(), "data"}});
  fs::rename(draft, archive);
}

}  // namespace

Postgresql::Postgresql() {
  if (geteuid() == 0) must({{"chown", "postgres:", folder_.path()}});
  create_files(folder_);
  start();
}

Postgresql::Postgresql(StandbyOf source) {
  if (geteuid() == 0) must({{"chown", "postgres:", folder_.path()}});
  must({.words = as_owner({program("pg_basebackup"), "-D", "data", "-h", source.primary.folder_.path(), "-p",
                           std::to_string(source.primary.port_.number()), "-U", "postgres",
                           "--checkpoint=fast", "--no-sync"}),
        .folder = folder_.path()});
  folder_.write("data/standby.signal", "");
  start();
}

Postgresql::~Postgresql() {
  if (server_) crash();
}

std::string Postgresql::url(const std::string& database) const {
  return fmt::format("postgresql://orders@{}/{}", port_.address(), database);
}

std::string Postgresql::url_with_password(const std::string& database) const {
  return fmt::format("postgresql://orders:{}@{}/{}", kDatabasePassword, port_.address(), database);
}

Environment Postgresql::environment() {
  return {{"PGPASSWORD", kDatabasePassword}, {"ORDER_PROXY_SEAL_KEY", kSealKey}};
}

void Postgresql::serve(Proxy& proxy) const {
  proxy.set({{"ledger", url()}});
  proxy.environment.merge(environment());
}

std::string Postgresql::program(const std::string& name) {
  return fs::path(POSTGRESQL_PROGRAMS) / name;
}

Output Postgresql::ask(const std::string& statement, const std::string& database) const {
  return run({{program("psql"), "-XAtq", "-h", folder_.path(), "-p", std::to_string(port_.number()), "-U",
               "postgres", "-d", database, "-c", statement}});
}

std::string Postgresql::sql(const std::string& statement, const std::string& database) const {
  const Output output = ask(statement, database);
  if (output.status != 0) throw std::runtime_error(statement + ": " + output.err);
  return output.out.substr(0, output.out.find_last_not_of('\n') + 1);
}

void Postgresql::set(const std::string& name, const std::string& value) const {
  sql(fmt::format("ALTER SYSTEM SET {} = '{}'", name, value));
  sql("SELECT pg_reload_conf()");
  if (!eventually([&] { return sql("SHOW " + name) == value; }))
    throw std::runtime_error(name + " is not set");
}

void Postgresql::crash() {
  server_->signal(SIGQUIT);
  server_->wait();
  server_.reset();
}

void Postgresql::start() {
  server_.emplace(
      Command{.words = as_owner({program("postgres"), "-D", "data", "-h", "127.0.0.1", "-k", folder_.path(),
                                 "-p", std::to_string(port_.number()), "--shared-buffers=16MB",
                                 "--lc-messages=C", "--dynamic-shared-memory-type=mmap"}),
              .folder = folder_.path()});
  const auto is_ready = [this] { return server_->err().find("ready to accept") != std::string::npos; };
  if (!eventually([&] { return is_ready() || !server_->running(); }) || !is_ready()) {
    throw std::runtime_error("PostgreSQL did not start:\n" + server_->err());
  }
}

void Postgresql::save() {
  must({{"cp", "-a", folder_ / "data", folder_ / "saved"}});
}

void Postgresql::go_back() {
  fs::remove_all(folder_ / "data");
  fs::rename(folder_ / "saved", folder_ / "data");
}

}  // namespace order_proxy::test
