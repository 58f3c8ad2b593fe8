// Tokens that OpenSSL has signed, by each algorithm with a public key.
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/rsa.h>

#include <memory>

#include "support/tokens.hpp"

namespace order_proxy::test {
namespace {

// A key pair: RSA without a curve.
class Signer {
 public:
  explicit Signer(std::string curve = "")
      : curve_(std::move(curve)),
        key_(curve_.empty() ? EVP_RSA_gen(2048) : EVP_EC_gen(curve_.c_str()), EVP_PKEY_free) {}

  std::string jwk(const std::string& members) const {
    if (curve_.empty())
      return fmt::format(R"({{{},"kty":"RSA","e":"AQAB","n":"{}"}})", members, number(OSSL_PKEY_PARAM_RSA_N));
    return fmt::format(R"({{{},"kty":"EC","crv":"{}","x":"{}","y":"{}"}})", members, curve_,
                       number(OSSL_PKEY_PARAM_EC_PUB_X), number(OSSL_PKEY_PARAM_EC_PUB_Y));
  }

  std::string bearer(const std::string& algorithm, const std::string& id) const {
    const std::string text =
        Token{.header = fmt::format(R"({{"alg":"{}","kid":"{}"}})", algorithm, id)}.unsigned_text();
    const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    EVP_PKEY_CTX* options = nullptr;
    EVP_DigestSignInit(context.get(), &options, EVP_get_digestbyname(("SHA" + algorithm.substr(2)).c_str()),
                       nullptr, key_.get());
    if (algorithm.starts_with("PS")) {
      EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING);
      EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST);
    }
    std::string signature(256, '\0');
    std::size_t size = signature.size();
    auto* bytes = reinterpret_cast<unsigned char*>(signature.data());
    EVP_DigestSign(context.get(), bytes, &size, reinterpret_cast<const unsigned char*>(text.data()),
                   text.size());
    if (!curve_.empty()) {
      // OpenSSL writes the two numbers in DER, and a token has them side by side.
      const unsigned char* der = bytes;
      const std::unique_ptr<ECDSA_SIG, void (*)(ECDSA_SIG*)> pair(
          d2i_ECDSA_SIG(nullptr, &der, static_cast<long>(size)), ECDSA_SIG_free);
      signature = padded(ECDSA_SIG_get0_r(pair.get())) + padded(ECDSA_SIG_get0_s(pair.get()));
    }
    return "Bearer " + text + "." + base64url(signature);
  }

 private:
  std::string padded(const BIGNUM* value) const {
    const int size = (EVP_PKEY_get_bits(key_.get()) + 7) / 8;
    std::string bytes(size, '\0');
    BN_bn2binpad(value, reinterpret_cast<unsigned char*>(bytes.data()), size);
    return bytes;
  }
  std::string number(const char* name) const {
    BIGNUM* value = nullptr;
    EVP_PKEY_get_bn_param(key_.get(), name, &value);
    const std::unique_ptr<BIGNUM, void (*)(BIGNUM*)> owner(value, BN_free);
    return base64url(padded(value));
  }

  std::string curve_;
  std::shared_ptr<EVP_PKEY> key_;
};

using Algorithms = TokenRig;

TEST_F(Algorithms, OfEachKindAreAcceptedAsTheirKeyAllows) {
  const std::map<std::string, Signer> signers{
      {"rsa", Signer()}, {"256", Signer("P-256")}, {"384", Signer("P-384")}, {"512", Signer("P-521")}};
  std::string keys = signers.at("rsa").jwk(R"("kid":"strict","alg":"PS384")");
  for (const auto& [id, signer] : signers) keys += "," + signer.jwk(R"("kid":")" + id + '"');
  proxy.set(verifying());
  proxy.folder().write("jwks.json", R"({"keys":[)" + keys + "]}");
  proxy.start();
  const auto is_accepted = [&](const std::string& bearer) {
    return ask("GET", "PO-1", bearer).status == 404;
  };

  for (const std::string algorithm :
       {"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512"}) {
    const std::string id = algorithm.starts_with("ES") ? algorithm.substr(2) : "rsa";
    std::string bearer = signers.at(id).bearer(algorithm, id);
    EXPECT_TRUE(is_accepted(bearer)) << algorithm;
    EXPECT_FALSE(is_accepted(bearer.substr(0, bearer.size() - 8))) << algorithm;
    char& sign = bearer[bearer.size() - 9];
    sign = sign == 'A' ? 'B' : 'A';
    EXPECT_FALSE(is_accepted(bearer)) << algorithm;
  }
  EXPECT_TRUE(is_accepted(signers.at("rsa").bearer("PS384", "strict")));
  EXPECT_FALSE(is_accepted(signers.at("rsa").bearer("RS256", "strict")));
  EXPECT_FALSE(is_accepted(signers.at("256").bearer("ES384", "256")));
}

}  // namespace
}  // namespace order_proxy::test
