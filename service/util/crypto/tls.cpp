#include "util/crypto/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <stdexcept>

namespace order_proxy {
namespace {

using PemText = std::unique_ptr<BIO, int (*)(BIO*)>;
using Certificate = std::unique_ptr<X509, void (*)(X509*)>;

PemText pem_text(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

/// Null if no certificate is left.
Certificate next_certificate(const PemText& text) {
  Certificate certificate(PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr), X509_free);
  ERR_clear_error();
  return certificate;
}

}  // namespace

std::shared_ptr<ssl_ctx_st> make_tls_context(const std::string& certificate_chain,
                                             const Secret& private_key) {
  const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);

  const PemText chain = pem_text(certificate_chain);
  const Certificate own = next_certificate(chain);
  if (!own || SSL_CTX_use_certificate(context.get(), own.get()) != 1)
    throw std::runtime_error("the certificate is not PEM, or its key is too weak");
  while (const Certificate issuer = next_certificate(chain))
    SSL_CTX_add1_chain_cert(context.get(), issuer.get());

  // Given no password, OpenSSL would ask the terminal for that of an encrypted key.
  std::string no_password;
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
      PEM_read_bio_PrivateKey(pem_text(private_key.reveal()).get(), nullptr, nullptr, no_password.data()),
      EVP_PKEY_free);
  if (!key || SSL_CTX_use_PrivateKey(context.get(), key.get()) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    ERR_clear_error();
    throw std::runtime_error("the private key is not unencrypted PEM, or does not belong to the certificate");
  }
  return context;
}

void check_authorities(const std::string& pem) {
  if (!next_certificate(pem_text(pem))) throw std::runtime_error("it holds no PEM certificate");
}

}  // namespace order_proxy
