import { mint } from "./mint.js";

export const config = { matcher: "/edge" };

export async function middleware(request) {
  const report = await mint(request.headers.get("leaser"));
  return new Response(null, { headers: { report } });
}
