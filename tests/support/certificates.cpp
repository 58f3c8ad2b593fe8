#include "support/certificates.hpp"

#include <stdexcept>

#include "support/process.hpp"

namespace order_proxy::test {
namespace {

KeyPair create(const TempFolder& folder, const std::string& name, Words words) {
  KeyPair pair{folder / (name + ".crt"), folder / (name + ".key")};
  words.insert(words.begin(),
               {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc",
                "-days", "2", "-subj", "/CN=" + name, "-out", pair.certificate, "-keyout", pair.key});
  if (const Output made = run({words}); made.status != 0) throw std::runtime_error("openssl: " + made.err);
  return pair;
}

}  // namespace

Authority::Authority() : own_(create(folder_, "authority", {})) {}

KeyPair Authority::issue(const std::string& name, const std::string& valid_for) const {
  return create(folder_, name,
                {"-CA", own_.certificate, "-CAkey", own_.key, "-addext", "subjectAltName=" + valid_for,
                 "-addext", "basicConstraints=CA:FALSE"});
}

// `openssl req` makes no certificate that has expired, so a self-signed one is signed again, for no time.
KeyPair Authority::issue_expired(const std::string& name) const {
  KeyPair pair = create(folder_, name, {});
  const Output made = run({{"openssl", "x509", "-in", pair.certificate, "-CA", own_.certificate, "-CAkey",
                            own_.key, "-days", "0", "-clrext"}});
  if (made.status != 0) throw std::runtime_error("openssl: " + made.err);
  folder_.write(name + ".crt", made.out);
  return pair;
}

}  // namespace order_proxy::test
