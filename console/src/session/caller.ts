import { createContext, use } from 'react';
import type { Schema } from '../api/client';
import type { operations } from '../api/schema';

export type Method = keyof operations | 'ImportCards' | 'ExportCards' | 'ExportAlerts';

export const CallerContext = createContext<Schema['Caller']>({});

/** Says whether the signed-in token may call a method. The console offers nothing else. */
export function useCan() {
  const { methods = [] } = use(CallerContext);
  return (method: Method) => methods.includes(method);
}
