// The person's browser. As a program it prints where an authorization URL leads:
//   node oauth/browser.js URL

/**
 * Follows the issuer's redirects, with its cookies, and stops at the first that leaves it.
 * @param {URL | string} authorizationUrl
 * @returns {Promise<URL>} the client's redirect URI with the code, which is not visited.
 */
export async function signIn(authorizationUrl) {
  let url = new URL(authorizationUrl);
  const { origin } = url;
  const cookies = new Map();
  while (url.origin === origin) {
    const cookie = [...cookies.values()].join("; ");
    const response = await fetch(url, { redirect: "manual", headers: { cookie } });
    for (const [pair] of response.headers.getSetCookie().map((line) => line.split(";"))) {
      cookies.set(pair.split("=")[0], pair);
    }
    const location = response.headers.get("location");
    if (!location) throw new Error(`${url.pathname}: ${response.status} ${await response.text()}`);
    url = new URL(location, url);
  }
  return url;
}

if (process.argv[1] === import.meta.filename) {
  console.log((await signIn(process.argv[2])).href);
}
