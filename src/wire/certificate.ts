import { type KeyPairKeyObjectResult, createHash, generateKeyPairSync, webcrypto } from 'node:crypto';

const DAY_MS = 86_400_000;
const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
let keys: KeyPairKeyObjectResult | undefined;
let certificate: Promise<{ key: string; cert: string }> | undefined;

/** The proxies' key is made once in each process, and never stored. */
function proxyKeys(): KeyPairKeyObjectResult {
  return (keys ??= generateKeyPairSync('ec', { namedCurve: ALGORITHM.namedCurve }));
}

function publicKeyInfo(): Buffer {
  return proxyKeys().publicKey.export({ type: 'spki', format: 'der' });
}

/** How Chromium's command line names that key. */
export function proxyKeyHash(): string {
  return createHash('sha256').update(publicKeyInfo()).digest('base64');
}

/** The proxies' own certificate: self-signed, and made on the first HTTPS request. */
export function proxyCertificate(): Promise<{ key: string; cert: string }> {
  return (certificate ??= create());
}

async function create(): Promise<{ key: string; cert: string }> {
  const { X509CertificateGenerator } = await import('@peculiar/x509');
  const { privateKey } = proxyKeys();
  const { subtle } = webcrypto;
  const pkcs8 = privateKey.export({ type: 'pkcs8', format: 'der' });
  const signed = await X509CertificateGenerator.createSelfSigned({
    name: 'CN=playwright-faults',
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 30 * DAY_MS),
    signingAlgorithm: ALGORITHM,
    keys: {
      privateKey: await subtle.importKey('pkcs8', pkcs8, ALGORITHM, false, ['sign']),
      publicKey: await subtle.importKey('spki', publicKeyInfo(), ALGORITHM, true, ['verify']),
    } as CryptoKeyPair,
  });
  return { key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(), cert: signed.toString('pem') };
}
