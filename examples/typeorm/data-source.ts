import { DataSource } from "typeorm";
import { Invoice, Order, Receipt } from "./entities.js";
import { Tables1798761600000 } from "./migration.js";

const url = process.env.DATABASE_URL ?? "";
const type = url.startsWith("postgres")
  ? "postgres"
  : url.startsWith("mariadb")
    ? "mariadb"
    : "mysql";

export default new DataSource({
  type,
  url,
  entities: type === "postgres" ? [Invoice, Order, Receipt] : [Invoice],
  migrations: [Tables1798761600000],
});
