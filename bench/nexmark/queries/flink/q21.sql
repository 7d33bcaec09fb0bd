SELECT *
FROM (
    SELECT auction, bidder, price, channel,
           CASE lower(channel)
               WHEN 'search' THEN '0' WHEN 'social' THEN '1'
               WHEN 'mobile' THEN '2' WHEN 'direct' THEN '3'
               ELSE REGEXP_EXTRACT(url, '(&|^)channel_id=([^&]*)', 2)
           END AS channel_id
    FROM bid
)
WHERE channel_id IS NOT NULL;
