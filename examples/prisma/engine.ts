// For the tests only: the steps of `prisma migrate`, on the WebAssembly build of Prisma's schema
// engine. The prisma command runs a native build, which it downloads from outside npm.

import { readdirSync, readFileSync } from "node:fs";
import { PrismaPg } from "@prisma/adapter-pg";
import { bindMigrationAwareSqlAdapterFactory, ColumnTypeEnum } from "@prisma/driver-adapter-utils";
import type { SchemaEngine } from "@prisma/schema-engine-wasm";
import pg from "pg";

Object.assign(globalThis, { PRISMA_WASM_PANIC_REGISTRY: { set_message: console.error } });
const name = "@prisma/schema-engine-wasm/schema_engine_bg";
const glue = await import(name);
const binary = readFileSync(new URL("schema_engine_bg.wasm", import.meta.resolve(name)));
const { instance } = await WebAssembly.instantiate(binary, { "./schema_engine_bg.js": glue });
glue.__wbg_set_wasm(instance.exports);
(instance.exports.__wbindgen_start as () => void)();

const [step, folder] = process.argv.slice(2);
const read = (path: string) => readFileSync(path, "utf8");
const schema = { path: "schema.prisma", content: read("schema.prisma") };
const filters = { externalTables: [], externalEnums: [] };
const migrationsList = {
  baseDir: folder,
  lockfile: { path: "migration_lock.toml", content: read(`${folder}/migration_lock.toml`) },
  shadowDbInitScript: "",
  migrationDirectories: readdirSync(folder)
    .filter((path) => !path.endsWith(".toml"))
    .map((path) => ({
      path,
      migrationFile: {
        path: "migration.sql",
        content: { tag: "ok" as const, value: read(`${folder}/${path}/migration.sql`) },
      },
    })),
};

// The adapter is made for the client. It knows no "char" column, which the catalog has, and cuts a
// script at every semicolon, even in a function's body.
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const query = pool.query.bind(pool);
let characters: number[] = [];
Object.assign(pool, {
  async query(config: pg.QueryConfig) {
    const result = await query(config);
    characters = (result.fields ?? []).flatMap((field, index) => {
      if (field.dataTypeID !== pg.types.builtins.CHAR) return [];
      field.dataTypeID = pg.types.builtins.TEXT;
      return [index];
    });
    return result;
  },
});
const adapter = new PrismaPg(pool);
const connection = await adapter.connect();
const queryRaw = connection.queryRaw.bind(connection);
connection.queryRaw = async (statement) => {
  const result = await queryRaw(statement);
  for (const index of characters) result.columnTypes[index] = ColumnTypeEnum.Character;
  return result;
};
connection.executeScript = async (script) => void (await query(script));
adapter.connect = async () => connection;

const engine: SchemaEngine = await glue.SchemaEngine.new(
  { datamodels: [[schema.path, schema.content]] },
  () => {},
  bindMigrationAwareSqlAdapterFactory(adapter),
);

if (step === "reset") {
  await engine.reset({ filter: filters });
}
if (step === "diff") {
  const files = [schema];
  const from = { tag: "schemaDatasource" as const, files, configDir: "." };
  const to = { tag: "schemaDatamodel" as const, files };
  console.log((await engine.diff({ from, to, script: true, exitCode: null, filters })).stdout);
} else {
  const applied = await engine.applyMigrations({ migrationsList, filters });
  console.log(...applied.appliedMigrationNames);
}
process.exit();
