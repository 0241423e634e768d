import { useEffect, useState } from 'react';

/** Gives the keyboard back to what opened a dialog. Ant Design does so only for one that stays mounted. */
export function useReturnFocus() {
  const [opener] = useState(document.activeElement);
  useEffect(
    () => () => {
      if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
    },
    [opener],
  );
}
