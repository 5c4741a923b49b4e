<DescribeInstanceStatusResponse>
 <DescribeInstanceStatusResult>
  <instanceStatusSet />
 </DescribeInstanceStatusResult>
 <ResponseMetadata>
  <RequestId>00000000-0000-4000-8000-000000000000</RequestId>
 </ResponseMetadata>
</DescribeInstanceStatusResponse>
