import { Column, Entity, PrimaryGeneratedColumn, Unique } from "typeorm";

@Entity("invoice")
@Unique("invoice_number_key", ["tenantId", "number"])
@Unique("invoice_reference_key", ["reference"])
export class Invoice {
  @PrimaryGeneratedColumn()
  id!: number;

  @Column({ type: "varchar", name: "tenant_id", length: 36 })
  tenantId!: string;

  @Column({ type: "date", name: "issued_on" })
  issuedOn!: string;

  @Column({ type: "varchar", length: 36, nullable: true })
  reference!: string | null;

  // The default makes TypeORM read the column back, and the trigger replaces an empty one.
  @Column({ type: "varchar", length: 32, default: "", update: false })
  number!: string;
}

@Entity("orders")
@Unique("orders_number_key", ["number"])
export class Order {
  @PrimaryGeneratedColumn()
  id!: number;

  @Column("text")
  item!: string;

  @Column({ type: "text", default: () => "next_number('order')", update: false })
  number!: string;
}

@Entity("receipt")
@Unique("receipt_number_key", ["shopId", "number"])
export class Receipt {
  @PrimaryGeneratedColumn()
  id!: number;

  @Column({ type: "integer", name: "shop_id" })
  shopId!: number;

  @Column({ type: "text", nullable: true, update: false })
  number!: string | null;
}
