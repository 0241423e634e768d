import type { UseQueryResult } from '@tanstack/react-query';
import { Skeleton } from 'antd';
import { useState, type ReactNode } from 'react';
import { ErrorNotice } from './ErrorNotice';

/** A query's loading and error states. When a refresh fails, the last data stays under the error. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  // A query that has no data forgets its error while it tries again, which would flicker.
  const [lastError, setLastError] = useState(query.error);
  if (!query.isPending && query.error !== lastError) setLastError(query.error);
  const error = query.isPending && query.errorUpdateCount > 0 ? lastError : query.error;
  return (
    <>
      <ErrorNotice error={error} retry={query.refetch} />
      {query.data === undefined ? !error && <Skeleton active /> : children(query.data)}
    </>
  );
}
