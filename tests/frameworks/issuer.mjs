// An identity provider on loopback, made with `jose`. It listens on $PORT.
//
//   /jwks        its public keys, for RS256 and ES256
//   /fetches     how often those have been asked for
//   /rotate      replaces them
//   /token/KIND  a token for the consumer acme, of one of the `kinds` below
import { createServer } from "node:http";
import { SignJWT, UnsecuredJWT, exportJWK, exportSPKI, generateKeyPair } from "jose";

let serial = 0;
let fetches = 0;

async function newKey(alg) {
  return { alg, kid: `key-${++serial}`, ...(await generateKeyPair(alg)) };
}
const newKeys = () => Promise.all([newKey("RS256"), newKey("ES256")]);
let [rsa, ec] = await newKeys();

const claims = (token, expiry = "10m") =>
  token.setSubject("acme").setIssuer("idp").setAudience(["orders"]).setIssuedAt().setJti(`${++serial}`).setExpirationTime(expiry);
const sign = ({ alg, kid, privateKey }, expiry) => claims(new SignJWT(), expiry).setProtectedHeader({ alg, kid }).sign(privateKey);
const publicKeyAsSecret = async () => ({ alg: "HS256", privateKey: Buffer.from(await exportSPKI(rsa.publicKey)) });

const kinds = {
  RS256: () => sign(rsa),
  ES256: () => sign(ec),
  "without-kid": () => sign({ ...ec, kid: undefined }),
  expired: () => sign(rsa, "1s ago"),
  unsigned: () => claims(new UnsecuredJWT()).encode(),
  "wrong-rsa": async () => sign({ ...(await newKey("RS256")), kid: rsa.kid }),
  "wrong-ec": async () => sign({ ...(await newKey("ES256")), kid: ec.kid }),
  "unknown-key": async () => sign(await newKey("ES256")),
  "public-key-as-secret": async () => sign({ ...(await publicKeyAsSecret()), kid: rsa.kid }),
  "public-key-as-secret-without-kid": async () => sign(await publicKeyAsSecret()),
};

async function answer(path) {
  if (path === "/fetches") return `${fetches}`;
  if (path.startsWith("/token/")) return kinds[path.slice("/token/".length)]();
  if (path === "/rotate") {
    [rsa, ec] = await newKeys();
    return "";
  }
  ++fetches;
  const keys = [rsa, ec].map(async ({ kid, publicKey }) => ({ kid, use: "sig", ...(await exportJWK(publicKey)) }));
  return JSON.stringify({ keys: await Promise.all(keys) });
}

createServer(async (call, response) => response.end(await answer(call.url))).listen(Number(process.env.PORT), "127.0.0.1");
