mod failover;
mod logical;
