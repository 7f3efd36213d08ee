-- SPDX-License-Identifier: GPL-2.0-only
-- Fills, indexes, groups and joins a table.
create table orders(id integer primary key, customer integer, item text, price real);
with recursive n(i, x) as (
  select 1, 1 union all select i + 1, x * 48271 % 2147483647 from n where i < 8000)
insert into orders select i, x % 997, 'item' || x % 4999, x % 10007 / 100.0 from n;
create index by_customer on orders(customer);
select item, sum(price) from orders group by item order by 2 desc limit 1;
select count(*) from orders a join orders b on a.customer = b.customer where a.price > b.price;
