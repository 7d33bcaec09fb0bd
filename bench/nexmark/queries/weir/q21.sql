-- The bids whose channel has an id, by its name or else in its URL.
SELECT *
FROM (
    SELECT auction, bidder, price, channel,
           CASE lower(channel)
               WHEN 'search' THEN '0' WHEN 'social' THEN '1'
               WHEN 'mobile' THEN '2' WHEN 'direct' THEN '3'
               ELSE regexp_substr(url, '(&|^)channel_id=([^&]*)', 1, 1, '', 2)
           END AS channel_id
    FROM bid
)
WHERE channel_id IS NOT NULL;
