import { useQuery } from '@tanstack/react-query';
import { api, unwrap } from '../api/client';

export const useHistory = (account: string, window_seconds: number) =>
  useQuery({
    queryKey: ['history', account, window_seconds],
    queryFn: () =>
      unwrap(api.GET('/v1/polling-history/{account}', { params: { path: { account }, query: { window_seconds } } })),
    refetchInterval: 5000,
  });
