import { KeyObject, webcrypto } from 'node:crypto';
import { type SecureContext, createSecureContext } from 'node:tls';

const DAY_MS = 86_400_000;
let context: Promise<SecureContext> | undefined;

/** The proxy's own certificate: self-signed, made on the first HTTPS request, and never stored. */
export function proxyCertificate(): Promise<SecureContext> {
  return (context ??= create());
}

async function create(): Promise<SecureContext> {
  const { X509CertificateGenerator } = await import('@peculiar/x509');
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const certificate = await X509CertificateGenerator.createSelfSigned({
    name: 'CN=playwright-faults',
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 30 * DAY_MS),
    signingAlgorithm: algorithm,
    keys: keys as CryptoKeyPair,
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return createSecureContext({ key, cert: certificate.toString('pem') });
}
