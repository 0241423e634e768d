import { createQuerySerializer } from 'openapi-fetch';
import { bearer, type Schema } from './client';
import { ApiError } from './errors';

export interface ImportOptions {
  account?: string;
  encoding?: string;
  time_zone?: string;
  columns?: Record<string, string>;
  skip_bad_rows?: boolean;
  allow_move?: boolean;
  dry_run?: boolean;
}

/** The server sends every number, text and list, though the OpenAPI file calls them optional. */
type Filled<T> = T extends object ? { [Key in keyof T]-?: Filled<T[Key]> } : T;

export type FilePreview = Filled<Schema['ImportResult']>['preview'];
export type ImportResult = Filled<Omit<Schema['ImportResult'], 'preview'>> & { preview?: FilePreview };

const serialize = createQuerySerializer();

/** Uses XMLHttpRequest, because fetch reports no upload progress. */
export function importCards(
  file: File,
  { columns = {}, ...options }: ImportOptions,
  onProgress: (share: number) => void,
  signal?: AbortSignal,
) {
  const query = new URLSearchParams(serialize(options));
  for (const [header, field] of Object.entries(columns)) query.set(`columns[${header}]`, field);
  return new Promise<ImportResult>((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open('POST', `/v1/iot-cards:import?${query.toString()}`);
    request.setRequestHeader('Authorization', bearer());
    request.responseType = 'json';
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = () =>
      request.status === 200
        ? resolve(request.response as ImportResult)
        : reject(new ApiError(request.status, request.response));
    request.onerror = request.onabort = () => reject(new Error('the connection was lost'));
    signal?.addEventListener('abort', () => request.abort());
    request.send(file);
  });
}

export const exportPaths = { cards: '/v1/iot-cards:export', alerts: '/v1/polling-failure-alerts:export' };

/** Saves the file only once it has arrived whole. */
export async function download(what: keyof typeof exportPaths, format: string, filter: object) {
  const response = await fetch(`${exportPaths[what]}?${serialize({ ...filter, format })}`, {
    headers: { Authorization: bearer() },
  });
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
  const link = document.createElement('a');
  link.href = URL.createObjectURL(await response.blob());
  link.download = `${what}.${format}`;
  link.click();
  URL.revokeObjectURL(link.href);
}
