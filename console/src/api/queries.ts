import { useQuery } from '@tanstack/react-query';
import { api, listAll, unwrap } from './client';

// The reads that several pages share.

export const useStats = () =>
  useQuery({ queryKey: ['stats'], queryFn: () => unwrap(api.GET('/v1/polling-stats')), staleTime: 1000 });

export const useAccountStats = (account?: string) =>
  useStats().data?.accounts?.find((stats) => stats.account === account);

export const useAccounts = () =>
  useQuery({
    queryKey: ['accounts'],
    queryFn: () =>
      listAll(
        (query) => api.GET('/v1/carrier-accounts', { params: { query } }),
        (page) => page.carrier_accounts,
      ),
    refetchInterval: 15_000,
  });

export const useConfigs = () =>
  useQuery({
    queryKey: ['configs'],
    queryFn: () =>
      listAll(
        (query) => api.GET('/v1/polling-configs', { params: { query } }),
        (page) => page.polling_configs,
      ),
  });

export function useConfigName() {
  const { data } = useConfigs();
  return (id = 0) => data?.find((config) => config.id === id)?.name || `#${id}`;
}
