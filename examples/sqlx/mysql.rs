//! Numbers from a trigger and from a call, on MySQL or MariaDB.

use sqlx::{MySqlConnection, MySqlPool, query, query_scalar};
use std::{env, error::Error};

const ACME: &str = "6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11";
const GLOBEX: &str = "b2d94c70-31fe-4e6a-8c15-7e9f0d3a6b22";
const DAY: &str = "2027-03-01";

async fn add_invoice(db: &mut MySqlConnection, tenant: &str) -> sqlx::Result<String> {
    let sql = "INSERT INTO invoice (tenant_id, issued_on) VALUES (?, ?)";
    let done = query(sql).bind(tenant).bind(DAY).execute(&mut *db).await?;
    let sql = "SELECT number FROM invoice WHERE id = ?";
    query_scalar(sql)
        .bind(done.last_insert_id())
        .fetch_one(db)
        .await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let pool = MySqlPool::connect(&env::var("DATABASE_URL")?).await?;
    let mut tx = pool.begin().await?;

    println!("invoice {}", add_invoice(&mut tx, ACME).await?);

    let mut numbers = Vec::new();
    for tenant in [ACME, ACME, GLOBEX] {
        numbers.push(add_invoice(&mut tx, tenant).await?);
    }
    println!("invoices {}", numbers.join(" "));

    let sql = "SELECT next_number('quote', ?, ?)";
    let number: String = query_scalar(sql)
        .bind(7)
        .bind(DAY)
        .fetch_one(&mut *tx)
        .await?;
    println!("quote {number}");

    Ok(tx.commit().await?)
}
