interface Violation {
  field?: string;
  description?: string;
}

interface StatusBody {
  message?: string;
  details?: { field_violations?: Violation[] }[];
}

/** A refusal by the API, from its google.rpc.Status. */
export class ApiError extends Error {
  readonly violations: Violation[];

  constructor(
    readonly status: number,
    body: unknown,
  ) {
    // A proxy in between may answer with anything.
    const { message = `HTTP ${status}`, details = [] } = (typeof body === 'object' && body ? body : {}) as StatusBody;
    super(message);
    this.violations = details.flatMap((detail) => detail.field_violations ?? []);
  }
}

export const isUnauthenticated = (error: Error | null) => error instanceof ApiError && error.status === 401;
