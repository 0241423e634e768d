import createClient from 'openapi-fetch';
import { currentToken } from '../session/token';
import { ApiError } from './errors';
import type { components, operations, paths } from './schema';

export type Schema = components['schemas'];
export type Card = Schema['v1.Card'];
export type QueryOf<Method extends keyof operations> = NonNullable<operations[Method]['parameters']['query']>;

/** A header holds only ASCII. A token with anything else is wrong, which is for the server to say. */
export const bearer = (token = currentToken() ?? '') => `Bearer ${token.replace(/[^ -~]/g, '?')}`;

export const api = createClient<paths>();

api.use({
  onRequest({ request }) {
    if (!request.headers.has('Authorization')) request.headers.set('Authorization', bearer());
  },
});

/** Gives a call's reply, or throws its refusal. */
export async function unwrap<T>(call: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await call;
  if (!response.ok) throw new ApiError(response.status, error);
  return data as T;
}

/** Reads a list page after page, to its end. */
export async function* pages<Page extends { next_page_token?: string }>(
  read: (query: { page_size: number; page_token?: string }) => Promise<{ data?: Page; response: Response }>,
) {
  let page_token: string | undefined;
  do {
    const page = await unwrap(read({ page_size: 1000, page_token }));
    yield page;
    page_token = page.next_page_token;
  } while (page_token);
}

/** Reads the whole of a list that people write by hand, and so is short. */
export async function listAll<Page extends { next_page_token?: string }, Item>(
  read: Parameters<typeof pages<Page>>[0],
  itemsOf: (page: Page) => Item[] | undefined,
) {
  const items: Item[] = [];
  for await (const page of pages(read)) items.push(...(itemsOf(page) ?? []));
  return items;
}
