//! Numbers from a trigger, a call, a column default and a commit, on PostgreSQL.
//!
//! With sqlx's `uuid` and `time` features, bind those types and leave out the casts.

use sqlx::{PgPool, query_scalar};
use std::{env, error::Error};

const ACME: &str = "6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11";
const GLOBEX: &str = "b2d94c70-31fe-4e6a-8c15-7e9f0d3a6b22";
const DAY: &str = "2027-03-01";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let pool = PgPool::connect(&env::var("DATABASE_URL")?).await?;
    let mut tx = pool.begin().await?;

    let sql =
        "INSERT INTO invoice (tenant_id, issued_on) VALUES ($1::uuid, $2::date) RETURNING number";
    let number: String = query_scalar(sql)
        .bind(ACME)
        .bind(DAY)
        .fetch_one(&mut *tx)
        .await?;
    println!("invoice {number}");

    let sql = "INSERT INTO invoice (tenant_id, issued_on)
               SELECT unnest($1::uuid[]), $2::date RETURNING number";
    let numbers: Vec<String> = query_scalar(sql)
        .bind([ACME, ACME, GLOBEX])
        .bind(DAY)
        .fetch_all(&mut *tx)
        .await?;
    println!("invoices {}", numbers.join(" "));

    let sql = "SELECT next_number('quote', $1, $2)";
    let number: String = query_scalar(sql)
        .bind(7)
        .bind(DAY)
        .fetch_one(&mut *tx)
        .await?;
    println!("quote {number}");

    let sql = "INSERT INTO orders (item) VALUES ($1) RETURNING number";
    let number: String = query_scalar(sql).bind("tea").fetch_one(&mut *tx).await?;
    println!("order {number}");

    let sql = "INSERT INTO orders (item) SELECT unnest($1) RETURNING number";
    let numbers: Vec<String> = query_scalar(sql)
        .bind(["milk", "sugar"])
        .fetch_all(&mut *tx)
        .await?;
    println!("orders {}", numbers.join(" "));

    let sql = "INSERT INTO receipt (shop_id) VALUES ($1) RETURNING id";
    let id: i64 = query_scalar(sql).bind(7).fetch_one(&mut *tx).await?;
    tx.commit().await?;
    let sql = "SELECT number FROM receipt WHERE id = $1";
    let number: String = query_scalar(sql).bind(id).fetch_one(&pool).await?;
    println!("receipt {number}");
    Ok(())
}
