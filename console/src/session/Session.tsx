import { MutationCache, QueryClient, QueryClientProvider, useQuery } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { api, unwrap } from '../api/client';
import { isUnauthenticated } from '../api/errors';
import { Loaded } from '../ui/Loaded';
import { CallerContext } from './caller';
import { SignIn } from './SignIn';
import { setToken, useToken } from './token';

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
  const [refused, setRefused] = useState(false);
  return (
    <Cache key={token}>
      {token ? <Caller onVerdict={setRefused}>{children}</Caller> : <SignIn refused={refused} />}
    </Cache>
  );
}

function Cache({ children }: { children: ReactNode }) {
  const [client] = useState(newQueryClient);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}

function Caller({ onVerdict, children }: { onVerdict: (refused: boolean) => void; children: ReactNode }) {
  const caller = useQuery({ queryKey: ['caller'], queryFn: () => unwrap(api.GET('/v1/caller')) });
  const refused = isUnauthenticated(caller.error);
  useEffect(() => {
    onVerdict(refused);
    if (refused) setToken(null);
  }, [refused, onVerdict]);
  if (!caller.data)
    return (
      <main className="page">
        <Loaded query={caller}>{() => null}</Loaded>
      </main>
    );
  return <CallerContext value={caller.data}>{children}</CallerContext>;
}
