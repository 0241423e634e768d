import { useSyncExternalStore } from 'react';

const storageKey = 'simpoll.token';
const listeners = new Set<() => void>();

export const currentToken = () => sessionStorage.getItem(storageKey) ?? localStorage.getItem(storageKey);

/** Signs in, or with null signs out. Unless it is to be remembered, the token goes with the tab. */
export function setToken(token: string | null, remember = false) {
  sessionStorage.removeItem(storageKey);
  localStorage.removeItem(storageKey);
  if (token) (remember ? localStorage : sessionStorage).setItem(storageKey, token);
  listeners.forEach((listener) => listener());
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useToken = () => useSyncExternalStore(subscribe, currentToken);

/** Signs in by a link that ends in #token=…, and takes the token out of the address. */
export function takeTokenFromAddress() {
  // A plus in a token is a plus, not a space.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  if (token === null) return;
  history.replaceState(null, '', location.pathname + location.search);
  setToken(token);
}
