import { MutationCache, QueryClient, QueryClientProvider, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, unwrap } from '../api/client';
import { isUnauthenticated } from '../api/errors';
import { Loaded } from '../ui/Loaded';
import { CallerContext } from './caller';
import { SignIn } from './SignIn';
import { useToken } from './token';

/** Everything on screen is read again every few seconds, and at once after a change. */
function newQueryClient() {
  const client: QueryClient = new QueryClient({
    defaultOptions: {
      queries: { refetchInterval: 3000, retry: false, networkMode: 'always' },
      mutations: { networkMode: 'always' },
    },
    mutationCache: new MutationCache({ onSettled: () => void client.invalidateQueries() }),
  });
  return client;
}

/** Shows its children to a signed-in user. Each token has a cache of its own. */
export function Session({ children }: { children: ReactNode }) {
  const token = useToken();
  return <Cache key={token}>{token ? <Caller>{children}</Caller> : <SignIn />}</Cache>;
}

function Cache({ children }: { children: ReactNode }) {
  const [client] = useState(newQueryClient);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}

function Caller({ children }: { children: ReactNode }) {
  const [refused, setRefused] = useState(false);
  const caller = useQuery({ queryKey: ['caller'], queryFn: () => unwrap(api.GET('/v1/caller')), enabled: !refused });
  if (!refused && isUnauthenticated(caller.error)) setRefused(true);
  if (refused) return <SignIn refused />;
  if (!caller.data)
    return (
      <main className="page">
        <Loaded query={caller}>{() => null}</Loaded>
      </main>
    );
  return <CallerContext value={caller.data}>{children}</CallerContext>;
}
