import { useQuery } from '@tanstack/react-query';
import { api, unwrap, type Schema } from '../api/client';

/** A card's newest events of some types, newest first. */
export const useEvents = (iccid: string | undefined, types: Schema['EventType'][], page_size: number) =>
  useQuery({
    queryKey: ['events', iccid, types],
    queryFn: async () =>
      (await unwrap(api.GET('/v1/events', { params: { query: { iccid, types, page_size, newest_first: true } } })))
        .events ?? [],
  });
