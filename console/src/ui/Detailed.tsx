import type { ReactNode } from 'react';

/** A value with a quieter line under it. */
export function Detailed({ detail, children }: { detail?: ReactNode; children: ReactNode }) {
  return (
    <div>
      <div>{children}</div>
      <div className="detail">{detail}</div>
    </div>
  );
}
