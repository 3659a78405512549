import { cookies, headers } from "next/headers";
import { mint } from "../../mint.js";

async function save() {
  "use server";
  (await cookies()).set("report", await mint((await headers()).get("leaser")));
}

export default function Page() {
  return <form action={save} />;
}
