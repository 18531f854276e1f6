<sales>{
  for $n in 1 to 20000
  let $day := xs:date('2020-01-01') + xs:dayTimeDuration('P1D') * ($n * 37 mod 1461)
  order by $day, $n descending
  return <sale day="{$day}" price="{$n * 7919 mod 10000 div 100}">{format-integer($n mod 97, 'w')}</sale>
}</sales>
