import { useSearchParams } from 'react-router';

export type Filters = Partial<Record<string, string>>;

/** A page's filters, which live in the URL. Changing one goes back to the first page. */
export function useFilters() {
  const [params, setParams] = useSearchParams();
  const filters: Filters = Object.fromEntries(params);
  const setFilters = (changes: Filters) => {
    const merged = Object.entries<string | undefined>({ ...filters, page: undefined, ...changes });
    setParams(merged.flatMap(([name, value]): [string, string][] => (value ? [[name, value]] : [])));
  };
  return [filters, setFilters] as const;
}
