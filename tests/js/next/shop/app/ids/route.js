import { mint } from "../../mint.js";

export async function GET(request) {
  const report = await mint(request.headers.get("leaser"));
  return new Response(null, { headers: { report } });
}
