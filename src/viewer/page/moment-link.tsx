import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

/** Copies the link to a moment. A page on plain http has no clipboard, and shows the link to be copied by hand. */
export function MomentLink({ address }: { address: string }): JSX.Element {
  const [last, setLast] = useState<{ link: string; isCopied: boolean }>();
  const link = new URL(address, location.href).href;
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(link);
      setLast({ link, isCopied: true });
    } catch {
      setLast({ link, isCopied: false });
    }
  }
  if (last?.link === link && !last.isCopied)
    return <input readOnly aria-label="Link to this moment" value={link} ref={(input) => input?.select()} />;
  return (
    <a href={address} title="Copies the link" onClick={copy}>
      {last?.link === link ? 'Link copied' : 'Link to this moment'}
    </a>
  );
}
