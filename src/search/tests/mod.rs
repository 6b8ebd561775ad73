mod freshness;
mod queries;
