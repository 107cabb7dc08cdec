// Serves oidc-provider over TLS on loopback, with its own sign-in pages, which take any password.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import Provider from "oidc-provider";

const { port, client, people } = JSON.parse(process.argv[2]);
const provider = new Provider(`https://127.0.0.1:${port}`, {
  clients: [client],
  claims: { openid: ["sub"], profile: ["preferred_username", "groups"] },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
});
const tls = { key: readFileSync("key.pem"), cert: readFileSync("certificate.pem") };
createServer(tls, provider.callback()).listen(port, "127.0.0.1", () => console.log("ready"));
